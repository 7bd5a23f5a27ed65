// Requests to the server.

import { $ } from "./dom.js";

let login;

function askForToken() {
  $("login").showModal();
  login ??= new Promise((resolve) => {
    $("login").onclose = () => {
      sessionStorage.token = $("token").value.trim().replace(/[^!-~]/g, "");
      login = undefined;
      resolve();
    };
  });
  return login;
}

// `body` is a Blob, or anything else as JSON. A refusal throws its reason.
export async function request(path, { method = "GET", query = {}, body, signal } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { "content-type": isJson ? "application/json" : "application/octet-stream" };
  if (sessionStorage.token) headers.authorization = `Bearer ${sessionStorage.token}`;
  const options = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`page/${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the server does not answer; is fastrec serve still running?");
  });
  if (response.status === 401) {
    await askForToken();
    return request(path, { method, query, body, signal });
  }
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

export const json = async (...words) => (await request(...words)).json();
export const blob = async (...words) => (await request(...words)).blob();

export function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
