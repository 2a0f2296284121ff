// Sessions that give every view something to show: for the screenshots, and for axe.
import { setTimeout as pause } from "node:timers/promises";
import type { Page } from "playwright-core";
import { gate, type Reply, type Script, startWorld, type World } from "./world.ts";

const CART = `"""Totals for a shopping cart."""


def subtotal(items):
    return sum(item["price"] * item["count"] for item in items)


def total(items):
    return round(subtotal(items), 2)
`;

const DISCOUNTS = `"""Discount codes."""

PERCENT_OFF = {"WELCOME": 10, "STAFF": 25}


def discount(amount, code):
    if code not in PERCENT_OFF:
        raise ValueError(f"unknown code: {code}")
    return amount * PERCENT_OFF[code] / 100
`;

const TEST = `import unittest

from shop.cart import total

ITEMS = [{"price": 12.5, "count": 2}]


class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(ITEMS), 25)
`;

const DISCOUNT_TEST = `import unittest

from shop.discounts import discount


class Discounts(unittest.TestCase):
    def test_percent_off(self):
        self.assertEqual(discount(200, "STAFF"), 50)

    def test_unknown_code(self):
        self.assertRaises(ValueError, discount, 200, "FREE")
`;

const ANSWER = `Discount codes now work at checkout, and all three tests pass.

\`\`\`python
total(items, code="WELCOME")  # 25.00 becomes 22.50
\`\`\`

- \`shop/discounts.py\` holds the codes. An unknown one raises \`ValueError\`.
- The total is rounded **once**, after the discount, so no cent is lost.`;

const CHECK = "python3 -B -m unittest -v";
const STEPS = ["Read how totals are computed", "Add codes, tests and docs in parallel", "Run all tests"];

function plan(done: number): [string, object] {
  const status = (index: number) => (index < done ? "completed" : index === done ? "in_progress" : "pending");
  return ["update_plan", { steps: STEPS.map((text, index) => ({ text, status: status(index) })) }];
}

const writes = (path: string, content: string, text: string, paceMs = 300): Reply[] => [
  { text: "I will write it.", paceMs, calls: [["write_file", { path, content }]] },
  { text, paceMs },
];

const TASKS = [
  {
    id: "codes",
    prompt: "Write the table of discount codes",
    verify: "python3 -B -c 'import shop.discounts'",
  },
  { id: "docs", prompt: "Describe the codes in the manual" },
  { id: "checkout", prompt: "Apply a code to the cart's total", depends_on: ["codes"], verify: CHECK },
  { id: "tests", prompt: "Test valid and unknown codes", depends_on: ["codes"], verify: CHECK },
];

const SCRIPT: Script = {
  "Write the table": writes("shop/discounts.py", DISCOUNTS, "Added two codes and `discount()`."),
  "Describe the codes": writes(
    "docs/discounts.md",
    "# Discounts\n\n`WELCOME` takes 10% off, and `STAFF` 25%.\n",
    "Described both codes.",
    600,
  ),
  "Test valid": writes("test_discounts.py", DISCOUNT_TEST, "Added two tests."),
  "Apply a code": [
    { calls: [["read_file", { path: "shop/cart.py" }]] },
    {
      calls: [
        [
          "edit_file",
          {
            path: "shop/cart.py",
            old_string: 'cart."""\n',
            new_string: 'cart."""\n\nfrom shop.discounts import discount\n',
          },
        ],
        [
          "edit_file",
          {
            path: "shop/cart.py",
            old_string: "def total(items):\n    return round(subtotal(items), 2)",
            new_string:
              "def total(items, code=None):\n    amount = subtotal(items)\n    if code:\n        amount -= discount(amount, code)\n    return round(amount, 2)",
          },
        ],
      ],
    },
    { text: "`total()` takes an optional code." },
  ],
  "Add discount codes": [
    {
      reasoning: "The total is computed in one place, so the codes can be a module of their own.",
      text: "I will start with how the cart computes its total.",
      calls: [plan(0), ["read_file", { path: "shop/cart.py" }], ["grep", { pattern: "total\\(" }]],
    },
    {
      text: "The work splits into four parts. Two of them need the codes first.",
      calls: [plan(1), ["task", { tasks: TASKS }]],
    },
    {
      calls: [
        plan(2),
        ["run_shell", { command: CHECK }],
        ["remember", { text: "Round a total once, after all discounts." }],
      ],
    },
    { calls: [plan(3)] },
    { text: ANSWER },
  ],
  "Explain how": [{ text: "`total()` rounds the sum to cents, once, at the end." }],
  "Tag the release": [
    { calls: [["git_status", {}]] },
    {
      text: "The tree is ready. I will tag it.",
      calls: [["run_shell", { command: 'git tag -a v1.4.0 -m "Discount codes"' }]],
    },
    { text: "Tagged `v1.4.0`." },
  ],
  "Show prices": [
    {
      calls: [
        [
          "ask_user",
          {
            question: "Where should exchange rates come from?",
            choices: ["A table in the repository", "The central bank's daily feed"],
          },
        ],
      ],
    },
    { text: "Understood." },
  ],
  "Find out why": [{ text: ["The export reads every order before it writes the first line. ", gate()] }],
  "Bring the changelog": writes("CHANGELOG.md", "# Changes\n", "Listed what has changed since `v1.3.0`.", 0),
  "Make the import": [{ text: "It still fails.\n\nNotes: the header row has a byte order mark." }],
};

/** A schedule's run that leaves a branch, and a goal that spends its budget in one round. */
async function workOvernight({ stell }: World): Promise<void> {
  const nightly = ["--cron", "0 3 * * mon-fri", "Bring the changelog up to date"];
  await stell("schedule", "run", await stell("schedule", "add", ...nightly));
  const terms = ["--verify", "test -f shop/imports.py", "--max-tokens", "1000"];
  await stell("goal", "add", ...terms, "Make the import read the supplier's files");
  while (!/Goal \w+:.*Branch of session/s.test(await stell("inbox"))) await pause(100);
}

export async function startShowcase() {
  const files = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "test_cart.py": TEST,
  };
  const world = await startWorld({ script: { ...SCRIPT }, files });
  world.write(
    ".stell/skills/release/SKILL.md",
    "---\nname: release\ndescription: Tag and publish a release\n---\nRun the tests, then tag.\n",
  );
  await workOvernight(world);
  await world.finish("Explain how totals are rounded");
  const session = await world.finish("Add discount codes to the checkout, with tests and docs");
  await world.stell("scenario", "record", session, "--name", "discount-codes");
  await world.start("Find out why the order export is slow");
  await world.start("Show prices in other currencies");
  const asking = await world.start("Tag the release", "--mode", "ask");
  return { world, session, asking };
}

/** The address of every view, by its name. They are read off an open transcript, so that none is missed. */
export async function viewsOf(page: Page): Promise<Map<string, string>> {
  const links = page.getByRole("navigation").getByRole("link");
  const addresses = await links.evaluateAll((all) => all.map((link) => link.getAttribute("href") ?? ""));
  const views = addresses.filter((address) => !/^\/sessions\/\w+$/.test(address));
  const named = views.map((address): [string, string] => [address.split("/").at(-1) || "sessions", address]);
  return new Map([["transcript", new URL(page.url()).pathname], ...named]);
}
