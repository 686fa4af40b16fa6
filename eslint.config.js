import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { layers } from './lint/layers.js';

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { oompa: { rules: { layers } } },
    rules: { 'no-console': 'error', 'oompa/layers': 'error' },
  },
  {
    // These only compute, so the same input always gives the same result.
    files: ['src/core/**/*.ts', 'src/tasks/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^(?!\\./|\\.\\./(core|text|agent/prompts)/|zod$|node:crypto$)' }] },
      ],
      'no-restricted-globals': ['error', 'process', 'fetch', 'setTimeout', 'performance'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
        { object: 'Object', property: 'assign' },
      ],
    },
  },
);
