/** The relay wants its token. */
export class Unauthorised extends Error {}

/** @param {string} token Kept until the tab closes. */
export const rememberToken = (token) => sessionStorage.setItem("token", token);

/**
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} query
 * @param {Blob | string} [body]
 */
export async function request(path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, `${value}`]));
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/${path}?${search}`, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body,
  });
  if (response.status === 401)
    throw new Unauthorised(token ? "That is not this relay's token." : "");
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/**
 * @template T
 * @param {Parameters<typeof request>} args
 * @returns {Promise<T>}
 */
export const json = async (...args) => (await request(...args)).json();
