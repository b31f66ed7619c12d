type Fetch = (
  url: string,
  init: { readonly method?: string; readonly redirect?: "manual" },
) => Promise<{ readonly status: number; readonly headers: { readonly get: (name: string) => string | null } }>

const repeatable = [301, 302, 307, 308]

/**
 * GitHub wants a redirected request repeated as it is. After a 301 or a 302, `fetch` would send a GET in place of a
 * POST, and its success would pass for the write's. The token goes to no other origin.
 */
export const repeatingPosts =
  (fetch: Fetch, hops = 5): Fetch =>
  async (url, init) => {
    if (init.method !== "POST") return fetch(url, init)
    const response = await fetch(url, { ...init, redirect: "manual" })
    const location = repeatable.includes(response.status) && hops > 0 ? response.headers.get("location") : null
    const next = location === null ? undefined : new URL(location, url)
    return next?.origin === new URL(url).origin ? repeatingPosts(fetch, hops - 1)(next.href, init) : response
  }
