// What tests of several topics do on a page.
import type { Locator, Page } from "playwright-core";

export const composer = (page: Page): Locator => page.getByRole("textbox", { name: "Message", exact: true });
export const conversation = (page: Page): Locator => page.getByRole("region", { name: "Conversation" });
export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

export async function say(page: Page, text: string): Promise<void> {
  await composer(page).fill(text);
  await composer(page).press("Enter");
}

export const sees = (page: Page, text: string | RegExp): Promise<void> =>
  conversation(page).getByText(text).last().waitFor();
