import { expect, test } from "vitest";
import { decode } from "./pieces";

test("text is read across pieces and after a byte-order mark, and other bytes are not text", () => {
  expect(decode(["a\xe4", "\xb8\xad"])).toBe("a中");
  expect(decode(["a\xe4"])).toBe("a");
  expect(decode(["\xef\xbb\xbfa"])).toBe("a");
  expect(decode(["\xff\xfea\x00"])).toBe("a");
  expect(decode(["\x89PNG\x00"])).toBeUndefined();
});
