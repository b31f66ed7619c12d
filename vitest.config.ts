import { defineConfig } from "vitest/config"

export default defineConfig({
  logLevel: "error",
  // The examples import the package by its name.
  resolve: { alias: { "flightsteer/testing": "/src/testing/index.ts", flightsteer: "/src/index.ts" } },
  test: {
    include: ["test/**/*.test.ts"],
    silent: "passed-only",
    testTimeout: 120_000,
    hookTimeout: 600_000,
    // GitHub's parser imports JSON without an attribute, which Node refuses and Vite accepts.
    server: { deps: { inline: [/@actions\/(workflow-parser|expressions)/] } },
  },
})
