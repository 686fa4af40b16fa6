/** JSON in ASCII. `JSON.stringify` lets some control characters and all bidirectional ones through. */
export function inertJson(value: object, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[^\n -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
