/** Octokit logs to the console unless it is given this. What matters reaches the user as a typed error. */
export const quiet = { debug: () => {}, info: () => {}, warn: () => {}, error: () => {} }
