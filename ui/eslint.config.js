import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["dist", ".work", "eslint.config.js"] },
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { eqeqeq: ["error", "smart"] },
  },
  {
    files: ["src/**"],
    plugins: { "react-hooks": hooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: "An event's text stays text." },
        { selector: "MemberExpression[property.name=/^(inner|outer)HTML$|^insertAdjacentHTML$/]", message: "An event's text stays text." },
        { selector: "MemberExpression[object.name='JSON'][property.name='parse']", message: "Use parseJson, which keeps every digit." },
      ],
    },
  },
);
