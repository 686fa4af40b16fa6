/**
 * `npm run openapi` rewrites openapi.json with the stand-in's routes and the schemas that they
 * reach. Run it after adding a route. Its source, @octokit/openapi, unpacks to 400 MB, so it is
 * fetched into a temporary folder and is no dependency.
 */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { SchemaObject } from 'ajv';
import { format, resolveConfig } from 'prettier';
import { tempDirectory } from '../temp.js';
import { extractFile } from './openapi.js';
import { routes } from './rest.js';

const SOURCE = '@octokit/openapi@24.0.0';
const DESCRIPTION = 'package/generated/api.github.com.json';
const LICENCE = 'package/LICENSE';

const cwd = tempDirectory();
const archive = execFileSync('npm', ['pack', '--silent', SOURCE, '--pack-destination', cwd]);
execFileSync('tar', ['-xzf', `${archive}`.trim(), DESCRIPTION, LICENCE], { cwd });
const { info, paths, components } = JSON.parse(readFileSync(join(cwd, DESCRIPTION), 'utf8'));
const schemas: Record<string, unknown> = {};

/** A schema may have a property called `description` too, but then its value is no string. */
const isProse = (key: string, value: unknown) =>
  /^(examples?|externalDocs|x-.*)$/.test(key) ||
  (/^(description|summary|title)$/.test(key) && typeof value === 'string');

/** Drops the prose, and turns OpenAPI's `nullable` and references into plain JSON Schema. */
function convert(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(convert);
  if (typeof value !== 'object' || value === null) return value;
  const { $ref, nullable, ...rest } = value as SchemaObject;
  const converted = $ref
    ? follow($ref)
    : Object.fromEntries(
        Object.entries(rest)
          .filter(([key, child]) => !isProse(key, child))
          .map(([key, child]) => [key, convert(child)]),
      );
  return nullable ? { anyOf: [converted, { type: 'null' }] } : converted;
}

function follow(reference: string) {
  const [, , section, name] = reference.split('/');
  if (section !== 'schemas') return convert(components[section][name]);
  if (!(name in schemas)) {
    // Claimed first, since a schema may refer to itself.
    schemas[name] = {};
    schemas[name] = convert(components.schemas[name]);
  }
  return { $ref: name };
}

function operationOf(route: string) {
  const [method, path] = route.split(' ');
  const operation = paths[path]?.[method.toLowerCase()];
  if (!operation) throw new Error(`GitHub's OpenAPI description has no ${route}`);
  const { parameters, requestBody, responses } = operation;
  return convert({ parameters, requestBody, responses });
}

const extract = {
  credit: `An extract of "${info.title}" (GitHub, ${info.license.name} licence), from ${SOURCE}. Written by \`npm run openapi\`.`,
  licence: readFileSync(join(cwd, LICENCE), 'utf8').trim().split('\n\n'),
  operations: Object.fromEntries(Object.keys(routes).map((route) => [route, operationOf(route)])),
  schemas,
};
const filepath = fileURLToPath(extractFile);
const style = { ...(await resolveConfig(filepath)), filepath };
writeFileSync(filepath, await format(JSON.stringify(extract), style));
