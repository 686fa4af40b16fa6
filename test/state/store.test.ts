import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { draftOf } from '../../src/state/private-file.js';
import { emptyState, FORMAT_VERSION, parseState } from '../../src/state/state.js';
import { Store } from '../../src/state/store.js';
import { tempDirectory } from '../support/temp.js';

/** Workers in the field have files like this one. Add a fixture for a new format; never edit it. */
const VERSION_1 = readFileSync(new URL('version-1.json', import.meta.url), 'utf8');
const SAVED = JSON.parse(VERSION_1);
const MIGRATED = parseState(VERSION_1, 'version-1.json').state;
const ITEM = MIGRATED.items['1001-1'];

let path, warnings;
const open = (options = {}) => Store.open(path, { warn: (text) => warnings.push(text) }, options);
const onDisk = () => JSON.parse(readFileSync(path, 'utf8'));
const files = () => readdirSync(dirname(path));
const aside = () =>
  join(
    dirname(path),
    files().find((name) => name.includes('damaged')),
  );

beforeEach(() => {
  path = join(tempDirectory(), 'state.json');
  warnings = [];
});

describe('the state file', () => {
  test('that is missing is made, with its folder, for its owner alone', async () => {
    path = join(dirname(path), 'new/folder/state.json');
    expect((await open()).state).toEqual(emptyState());
    const modes = files().map((name) => statSync(join(dirname(path), name)).mode & 0o777);
    expect([modes, warnings]).toEqual([[0o600, 0o600], []]);
  });

  test('of format 1 opens whole, with a record in every phase', async () => {
    writeFileSync(path, VERSION_1);
    const { state } = await open();
    const { usedAttempts, spend, pauses } = SAVED;
    expect(state).toMatchObject({ version: FORMAT_VERSION, usedAttempts, spend, pauses });
    expect(Object.keys(state.items)).toEqual(Object.keys(SAVED.items));
    expect(warnings).toEqual([]);
    expect((await open()).state).toEqual(state);
  });

  test('gains and loses an item at the next save', async () => {
    const store = await open();
    store.setItem('one', ITEM);
    store.setItem('two', ITEM);
    store.setItem('one', undefined);
    expect(onDisk().items).toEqual({});
    await store.save();
    expect(onDisk().items).toEqual({ two: ITEM });
  });

  describe.each([
    ['1', SAVED],
    ['2', MIGRATED],
  ])('of format %s with one item that is not valid', (_, whole) => {
    const { '1001-2': lost, ...others } = MIGRATED.items;
    const invalid = { ...whole.items['1001-2'], spentUsd: 'much' };
    const text = JSON.stringify({ ...whole, items: { ...whole.items, '1001-2': invalid } });

    test('keeps the others and the spend, and sets that one aside', async () => {
      for (const end of ['', '.backup']) writeFileSync(path + end, text);
      expect((await open()).state).toEqual({ ...MIGRATED, items: others });
      expect(JSON.parse(readFileSync(aside(), 'utf8'))).toEqual({ items: { '1001-2': invalid } });
      expect(statSync(aside()).mode & 0o777).toBe(0o600);
      expect(warnings).toEqual([expect.stringContaining(aside())]);
    });

    test('takes that item, and nothing else, from the backup', async () => {
      writeFileSync(path, text);
      const items = { ...whole.items, forgotten: whole.items['1001-1'] };
      writeFileSync(`${path}.backup`, JSON.stringify({ ...whole, items, spend: {} }));
      expect((await open()).state).toEqual({ ...MIGRATED, items: { ...others, '1001-2': lost } });
      expect(warnings).toEqual([expect.stringContaining('from the backup')]);
    });
  });

  test('holds each change by the time that its save returns, even during another', async () => {
    const store = await open();
    const saves = [];
    for (let n = 1; n <= 20; n++) {
      store.state.spend.today = n;
      saves.push(store.save().then(() => onDisk().spend.today >= n));
      await new Promise(setImmediate);
    }
    expect(await Promise.all(saves)).not.toContain(false);
    expect((await open()).state.spend).toEqual({ today: 20 });
  });

  describe.each([
    ['empty', ''],
    ['cut short', VERSION_1.slice(0, 500)],
    ['not JSON', '\0\0\0'],
    ['of the wrong shape', '{"version":1,"items":[3]}'],
  ])('that is %s', (_, text) => {
    test('is set aside as it was, and the backup takes its place', async () => {
      writeFileSync(path, VERSION_1);
      const { state } = await open();
      writeFileSync(path, text);
      expect((await open()).state).toEqual(state);
      expect(readFileSync(aside(), 'utf8')).toBe(text);
      expect(warnings).toEqual([expect.stringContaining(aside())]);
    });
  });

  test('that is deleted comes back from the backup', async () => {
    writeFileSync(path, VERSION_1);
    const { state } = await open();
    rmSync(path);
    expect((await open()).state).toEqual(state);
  });

  test('that is missing is written again before its only copy is touched', async () => {
    writeFileSync(`${path}.backup`, VERSION_1);
    mkdirSync(draftOf(path));
    await expect(open()).rejects.toThrow('Could not save');
    expect(readFileSync(`${path}.backup`, 'utf8')).toBe(VERSION_1);
  });

  test('starts empty if the backup is damaged too', async () => {
    for (const end of ['', '.backup']) writeFileSync(path + end, '{');
    expect((await open()).state).toEqual(emptyState());
    expect(files().filter((name) => name.includes('damaged'))).toHaveLength(2);
  });

  test('of a newer format is refused and left as it is', async () => {
    await open();
    writeFileSync(path, '{"version":99}');
    await expect(open()).rejects.toThrow(/format 99.*Upgrade Oompa/);
    expect(onDisk()).toEqual({ version: 99 });
  });

  test('that cannot be read is an error, and not a fresh start', async () => {
    mkdirSync(path);
    await expect(open()).rejects.toThrow(`Cannot read ${path}`);
  });

  test('stays whole when a save fails, and the next save makes up for it', async () => {
    const store = await open();
    store.state.spend.today = 1;
    mkdirSync(draftOf(path));
    await expect(store.save()).rejects.toThrow(`Could not save ${path}`);
    expect(onDisk()).toEqual(emptyState());

    rmSync(draftOf(path), { recursive: true });
    await store.save();
    expect(onDisk().spend).toEqual({ today: 1 });
  });

  test('is not touched by a read-only store, even if it is damaged', async () => {
    writeFileSync(path, '{');
    await (await open({ readOnly: true })).save();
    expect([files(), readFileSync(path, 'utf8')]).toEqual([['state.json'], '{']);
  });
});

describe('the parser', () => {
  const runs = { seed: 1, numRuns: 300 };

  test('never takes part of a file for the whole', () => {
    const lengths = fc.nat(VERSION_1.trimEnd().length - 1);
    const refuses = (length) => {
      expect(() => parseState(VERSION_1.slice(0, length), path)).toThrow();
    };
    fc.assert(fc.property(lengths, refuses), runs);
  });

  test('gives back any title and any spend as they were saved', () => {
    const spends = fc.dictionary(
      fc.date({ noInvalidDate: true }).map(String),
      fc.double({ min: 0, max: 1e6, noNaN: true }),
    );
    const keeps = (title, spend) => {
      const state = { ...emptyState(), spend, items: { one: { ...ITEM, title } } };
      expect(parseState(JSON.stringify(state), path).state).toEqual(state);
    };
    fc.assert(fc.property(fc.string({ unit: 'binary' }), spends, keeps), runs);
  });

  test('refuses a record whose cost is anything but a number', () => {
    const refuses = (spentUsd) => {
      const items = { one: { ...ITEM, spentUsd } };
      expect(parseState(JSON.stringify({ ...emptyState(), items }), path).state.items).toEqual({});
    };
    const others = fc.jsonValue().filter((value) => typeof value !== 'number');
    fc.assert(fc.property(others, refuses), runs);
  });
});
