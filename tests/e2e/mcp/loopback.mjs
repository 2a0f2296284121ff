// Keeps a server on loopback, and has it print its port before anything else.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), "127.0.0.1", () => process.stdout.write(`${this.address().port}\n`));
};
console.log = console.error;
