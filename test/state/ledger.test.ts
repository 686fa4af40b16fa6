import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Ledger } from '../../src/state/ledger.js';
import { draftOf } from '../../src/state/private-file.js';
import { Store } from '../../src/state/store.js';
import { tempDirectory } from '../support/temp.js';

let path, now, ledger, heardUsd;
const open = async (options = {}) =>
  new Ledger(await Store.open(path, console, options), 100, () => now);
const spend = (usd, run) => ledger.spend(usd, run, (change) => (heardUsd += change));
const costing = (costUsd) => async () => ({ costUsd });

beforeEach(async () => {
  path = join(tempDirectory(), 'state.json');
  now = Date.parse('2026-01-01T23:59:00Z');
  heardUsd = 0;
  ledger = await open();
});

describe('the ledger', () => {
  test('has the whole reservation on disk before the run starts', async () => {
    let leftAfterCrash;
    await spend(5, async () => {
      leftAfterCrash = (await open({ readOnly: true })).dayLeft;
      return { costUsd: 1 };
    });
    expect(leftAfterCrash).toBe(95);
  });

  test.each([
    ['less', 0.3, 0.3],
    ['nothing', 0, 0],
    ['more', 7, 7],
    ['an unknown amount', undefined, 5],
  ])('settles a run that cost %s', async (_, cost, charged) => {
    await spend(5, costing(cost));
    expect(heardUsd).toBeCloseTo(charged);
    expect([ledger.dayLeft, ledger.openRuns]).toEqual([100 - charged, 0]);
  });

  test('charges a run that throws in full', async () => {
    await expect(spend(5, () => Promise.reject(new Error('Lost')))).rejects.toThrow();
    expect([heardUsd, ledger.dayLeft, ledger.openRuns]).toEqual([5, 95, 0]);
  });

  test('shows parallel runs what the others hold, from the moment they ask', async () => {
    const runs = [spend(5, costing(1)), ledger.spend(5, costing(2))];
    expect([ledger.dayLeft, ledger.openRuns]).toEqual([90, 2]);
    await Promise.all(runs);
    expect([ledger.dayLeft, heardUsd]).toEqual([97, 1]);
  });

  test('starts afresh at midnight UTC, and gives the new day no refund from the old', async () => {
    await spend(5, async () => ((now += 60_000), { costUsd: 1 }));
    expect(ledger.dayLeft).toBe(100);
  });

  test('runs and charges nothing if the reservation cannot be saved', async () => {
    mkdirSync(draftOf(path));
    const run = jest.fn();
    await expect(spend(5, run)).rejects.toThrow('Could not save');
    expect(run).not.toHaveBeenCalled();
    expect([heardUsd, ledger.dayLeft, ledger.openRuns]).toEqual([0, 100, 0]);
  });
});
