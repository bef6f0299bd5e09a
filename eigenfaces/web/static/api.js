// The client of the server's JSON API.

/** Returns the response, or throws an error that has a `status` if the server responded. */
export async function sendRequest(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("the server does not answer; is `eigenfaces serve` still running?");
  });
  if (!response.ok) throw Object.assign(new Error((await response.json()).message), { status: response.status });
  return response;
}

export const fetchJson = async (path, options) => (await sendRequest(path, options)).json();

export const buildPostOptions = (body) => ({ method: "POST", body });

/** A face index is valid for one revision of the model, so the server rejects a stale revision. */
export const getFaceUrl = (model, faceIndex) => `api/faces/${faceIndex}.png?revision=${model.revision}`;
