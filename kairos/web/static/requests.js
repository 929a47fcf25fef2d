// Every request to the daemon goes through `ask`. A refusal is thrown in the daemon's own words.

export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  // With a proxy in front, a daemon that is gone shows as the proxy's own error page.
  if (!response || response.status > 500) throw new Error("连不上 Kairos，请确认 kairos run 还在运行。");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const getText = async (address) => (await ask(address)).text();
export const post = async (address, body) => (await ask(address, { method: "POST", body })).json();
