import "./theme.css";
import "./shell.css";
import { render } from "preact";
import { App } from "./App.tsx";
import type { Model, Page } from "./payload.ts";

function embedded<T>(id: string): T {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

const root = document.body.appendChild(document.createElement("div"));
root.id = "app";
render(
  <App page={embedded<Page>("page")} load={(i) => embedded<Model | null>(`model-${i}`)} />,
  root,
);
