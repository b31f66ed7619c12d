#!/usr/bin/env node
import module from "node:module"

// Node has had the cache since 22.1. It serves only modules that are loaded afterwards.
if ("enableCompileCache" in module && typeof module.enableCompileCache === "function") module.enableCompileCache()
await import("./main.ts")
