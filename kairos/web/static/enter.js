// Every tab starts as an empty page with this script. Other ports of the same host can see the cookie but not
// this origin's storage, so the token is kept there, and is sent with each request from here on.
{
  const HEADER = "X-Kairos-Token";
  const { next } = document.currentScript.dataset;

  const say = (text) => document.write(`<title>Kairos</title><h1>Kairos</h1><p>${text}</p>`);

  const logIn = () => {
    localStorage.setItem("token", new URLSearchParams(location.search).get("token"));
    location.replace(next);
  };

  // Synchronous, so that the browser takes the answer for the page itself: it waits for the page's scripts
  // before `load`, and restores the scroll position.
  const showTab = (token) => {
    const request = new XMLHttpRequest();
    request.open("GET", location.href, false);
    request.setRequestHeader(HEADER, token);
    request.setRequestHeader("Accept", "text/html");
    request.send();
    if (request.getResponseHeader("Content-Type")?.startsWith("text/html")) document.write(request.response);
    else say('这个地址不能直接打开。<a href="/">回到存档</a>');
  };

  const sendTokenWithEachFetch = (token) => {
    const plainFetch = window.fetch;
    window.fetch = (address, options) => {
      const request = new Request(address, options);
      if (new URL(request.url).origin === location.origin) request.headers.set(HEADER, token);
      return plainFetch(request);
    };
  };

  try {
    const token = localStorage.getItem("token");
    if (next) logIn();
    else if (!token) say("这个浏览器里的登录信息不全。请重新打开登录链接，运行 kairos page 可以看到它。");
    else {
      sendTokenWithEachFetch(token);
      showTab(token);
    }
  } catch (error) {
    if (error.name === "NetworkError") say("连不上 Kairos，请确认 kairos run 还在运行。");
    else say("这个浏览器不让网页保存数据，登录不了。请允许这个网站保存数据，再打开一次链接。");
  }
}
