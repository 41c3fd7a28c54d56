import js from "@eslint/js";

export default [
  { ignores: ["target/", "tests/fixtures/"] },
  js.configs.recommended,
  // tsc finds undefined names, and knows the browser's and Node's.
  { rules: { "no-undef": "off" } },
];
