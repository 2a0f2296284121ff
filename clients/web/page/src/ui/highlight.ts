import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import markdown from "highlight.js/lib/languages/markdown";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { createElement, type ReactNode } from "react";

const lowlight = createLowlight({
  bash,
  cpp,
  css,
  diff,
  go,
  ini,
  java,
  json,
  markdown,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({
  cpp: ["c", "h"],
  typescript: ["js", "javascript", "jsx", "mjs", "cjs"],
  bash: ["shell"],
});

/** Some grammars take quadratic time on one long line, so such text stays plain. */
const LONGEST_LINE = 1000;
const LONGEST_TEXT = 50_000;

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function element(node: Node, key: number): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const className = (node.properties.className as string[]).join(" ");
  return createElement("span", { key, className }, node.children.map(element));
}

export function highlight(text: string, language: string): ReactNode {
  const fits = text.length <= LONGEST_TEXT && text.split("\n").every((line) => line.length <= LONGEST_LINE);
  return fits && lowlight.registered(language)
    ? lowlight.highlight(language, text).children.map(element)
    : text;
}
