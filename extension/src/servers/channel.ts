declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

/** A page's line to the extension. */
export const extension = acquireVsCodeApi();
