import { expect, test } from '@jest/globals';
import { Probot } from 'probot';
import { createLog } from '../../src/cli/display/log.js';
import { Secrets } from '../../src/text/redact.js';

const SECRET = 'the "model" key';

function capture(options = {}, isTTY = false) {
  const lines = [];
  const secrets = new Secrets();
  const log = createLog({
    level: 'info',
    secrets,
    output: { write: (line) => lines.push(line), isTTY },
    ...options,
  });
  secrets.add(SECRET);
  return { log, lines };
}

test('lines are JSON when piped, and those below the level are dropped', () => {
  const { log, lines } = capture();
  log.debug('Polled');
  log.info({ issue: 7 }, 'Queued');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ issue: 7, msg: 'Queued' }]);
});

test('lines are pretty on a terminal', () => {
  const { log, lines } = capture({}, true);
  log.info('Queued');
  expect(lines).toEqual([expect.stringMatching(/^\[\d\d:\d\d:\d\d\] .*INFO.*Queued/)]);
});

test.each([true, false])('a terminal gets escape codes only if color is wanted: %s', (color) => {
  const { log, lines } = capture({ color }, true);
  log.info('Queued');
  expect(lines[0].includes('\x1b[')).toBe(color);
});

test.each(['json', 'pretty'])('no secret reaches a %s line by any way', (format) => {
  const { log, lines } = capture({ format });
  const err = new Error(`Refused ${SECRET}`, { cause: new Error(`ghs_${'x.y-'.repeat(129)}`) });
  log.child({ key: SECRET }).error({ err, [SECRET]: [JSON.stringify(SECRET)] }, 'Sent %s', SECRET);
  expect(lines.join('')).toContain('Sent [redacted]');
  expect(lines.join('')).not.toMatch(/model|ghs_|x\.y/);
});

test("others' text cannot drive the terminal or forge an entry", () => {
  const { log, lines } = capture({ format: 'pretty' });
  log.info(
    { title: '\u009b2J\u202e' },
    'Title \u001b]0;x\u0007\u001b[2Jend\r[00:00:00] INFO: Merged',
  );
  expect(lines.join('')).not.toMatch(/[^\n -~]/);
  expect(lines.join('').match(/^\S/gm)).toHaveLength(1);
});

test("Probot's lines pass the same boundary", async () => {
  const { log, lines } = capture();
  const probot = new Probot({ githubToken: 'unused', log });
  await probot.ready();
  probot.log.warn(SECRET);
  expect(JSON.parse(lines.at(-1)).msg).toBe('[redacted]');
});
