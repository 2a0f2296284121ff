// Checks messages against the protocol's JSON schema, as acpx ships it, and prints what is wrong.
// The arguments are acpx and a program that brings Ajv. Stdin holds a list of [definition, value].
const { readFileSync, realpathSync } = require("node:fs");
const { createRequire } = require("node:module");

const [acpx, other] = process.argv.slice(2).map((path) => createRequire(realpathSync(path)));
const Ajv = other("ajv/dist/2020");
const { $defs } = acpx("@agentclientprotocol/sdk/schema/schema.json");
const options = { strict: false, validateFormats: false, validateSchema: false, meta: false };
const ajv = new Ajv({ ...options, code: { optimize: false } }).addSchema({ $defs }, "acp");

for (const [definition, value] of JSON.parse(readFileSync(0, "utf8"))) {
    if (!ajv.validate(`acp#/$defs/${definition}`, value)) {
        console.log(`${definition} ${JSON.stringify(value)}: ${ajv.errorsText()}`);
    }
}
