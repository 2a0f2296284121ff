import tailwind from "@tailwindcss/vite";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [tailwind()],
  build: {
    // The first versions with `light-dark()`.
    target: ["chrome123", "firefox125", "safari17.5"],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1200,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      // Libraries say "use client", which means nothing without server rendering.
      onLog: (level, log, print) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : print(level, log)),
      // The build is committed. Without hashes in the names, a change touches only its own files.
      output: {
        codeSplitting: {
          groups: [
            { name: "libraries", test: /node_modules|preload-helper/, tags: ["$initial"] },
            // It would be dozens of files, with names that clash.
            { name: "diagrams", test: /node_modules.@mermaid-js/ },
          ],
        },
        entryFileNames: "static/[name].js",
        chunkFileNames: "static/[name].js",
        assetFileNames: "static/[name][extname]",
      },
    },
  },
  test: {
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.{ts,tsx}"], isolate: false } },
      {
        test: {
          name: "browser",
          include: ["tests/**/*.test.ts"],
          // All files share one process, and so one browser.
          isolate: false,
          fileParallelism: false,
          testTimeout: 90_000,
          hookTimeout: 90_000,
          expect: { poll: { timeout: 20_000 } },
        },
      },
    ],
  },
});
