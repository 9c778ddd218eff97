// Telling the user that an action has failed, where they will see it.

import { button, html } from "./dom.js";
import { announce } from "./notices.js";

export function errorText(message) {
  return html("p", { class: "error", role: "alert" }, message);
}

/**
 * A line for errors, and `guard`, which makes event handlers that report there. Each handler
 * ignores a repeat, such as a double click, while it runs; other handlers run beside it.
 * After a transient error, a button runs the same handler again.
 */
export function errorLine() {
  const line = errorText();
  const report = ({ message, isTransient }, retry) => {
    // An upload or a download may fail after the user has gone to another view.
    if (!line.isConnected) return announce(errorText(message));
    line.append(line.hasChildNodes() ? "\n" : "", message);
    if (isTransient) line.append(" ", button("Try again", retry, { class: "retry" }));
    line.scrollIntoView({ block: "nearest" });
  };
  const guard = (action) => {
    let isRunning = false;
    const handleEvent = async (event) => {
      event?.preventDefault();
      if (isRunning) return;
      const control = event?.currentTarget;
      isRunning = true;
      control?.classList.add("busy");
      line.replaceChildren();
      try {
        await action(event);
      } catch (error) {
        if (error.name !== "AbortError") report(error, handleEvent);
      } finally {
        isRunning = false;
        control?.classList.remove("busy");
      }
    };
    return handleEvent;
  };
  return [line, guard];
}
