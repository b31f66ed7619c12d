export * from "./services/forge.ts"
