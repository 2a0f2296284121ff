import { expect, test } from "vitest";
import { cutAtSeams } from "./seams";

test("a long reply is cut between blocks, and never within code", () => {
  const code = `\`\`\`\`md\n\`\`\`\n${"line\n\n".repeat(500)}\`\`\`\`\n\n`;
  const prose = `${"word ".repeat(500)}\n\n`;
  expect(cutAtSeams(`${code}${prose}Short.\n\nEnd`)).toEqual([code, prose, "Short.\n\nEnd"]);
});
