const account = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" })

export const repository = "acme/shop"

/** The least that GitHub sends for a pull request event. `more` goes into the pull request. */
export const pullPayload = (action, { by = "writer", author = by, fork = false, top = {}, ...more } = {}) => ({
  action,
  sender: account(by),
  pull_request: {
    number: 7,
    user: account(author),
    head: { repo: { full_name: fork ? "other/shop" : repository } },
    ...more,
  },
  ...top,
})

export const issuePayload = (action, { by = "writer", top = {}, ...more } = {}) => ({
  action,
  sender: account(by),
  issue: { number: 7, user: account("reporter"), ...more },
  ...top,
})

export const commentPayload = (body, { by = "writer", on = "pull", action = "created", ...more } = {}) =>
  issuePayload(action, {
    by,
    ...(on === "pull" && { pull_request: {} }),
    top: { comment: { id: 99, user: account(by), body } },
    ...more,
  })
