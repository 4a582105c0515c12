// A titled part of the overview.
import type { ComponentChildren, JSX } from "preact";

export function Card({
  name,
  isWide,
  children,
}: {
  name: string;
  isWide?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={isWide ? "card wide" : "card"} aria-label={name}>
      <h3>{name}</h3>
      {children}
    </section>
  );
}
