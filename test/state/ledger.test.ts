import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Ledger } from '../../src/state/ledger.js';
import { Store } from '../../src/state/store.js';
import { tempDirectory } from '../support/temp.js';

let path, now, ledger, item;
const open = async (options = {}) =>
  new Ledger(await Store.open(path, console, options), 100, () => now);
const costing = (costUsd) => async () => ({ costUsd });

beforeEach(async () => {
  path = join(tempDirectory(), 'state.json');
  now = Date.parse('2026-01-01T23:59:00Z');
  item = { spentUsd: 0, totalUsd: 10 };
  ledger = await open();
});

describe('the ledger', () => {
  test('has the whole reservation on disk before the run starts', async () => {
    let leftAfterCrash;
    await ledger.spend(item, 5, async () => {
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
    await ledger.spend(item, 5, costing(cost));
    expect(item).toEqual({ spentUsd: charged, totalUsd: 10 + charged });
    expect([ledger.dayLeft, ledger.openRuns]).toEqual([100 - charged, 0]);
  });

  test('charges a run that throws in full', async () => {
    await expect(ledger.spend(item, 5, () => Promise.reject(new Error('Lost')))).rejects.toThrow();
    expect([item.spentUsd, ledger.dayLeft, ledger.openRuns]).toEqual([5, 95, 0]);
  });

  test('shows parallel runs what the others hold, from the moment they ask', async () => {
    const runs = [ledger.spend(item, 5, costing(1)), ledger.spend(undefined, 5, costing(2))];
    expect([ledger.dayLeft, ledger.openRuns]).toEqual([90, 2]);
    await Promise.all(runs);
    expect([ledger.dayLeft, item.spentUsd]).toEqual([97, 1]);
  });

  test('starts afresh at midnight UTC, and gives the new day no refund from the old', async () => {
    await ledger.spend(item, 5, async () => ((now += 60_000), { costUsd: 1 }));
    expect(ledger.dayLeft).toBe(100);
  });

  test('runs and charges nothing if the reservation cannot be saved', async () => {
    mkdirSync(`${path}.tmp`);
    const run = jest.fn();
    await expect(ledger.spend(item, 5, run)).rejects.toThrow('Could not save');
    expect(run).not.toHaveBeenCalled();
    expect([item.spentUsd, ledger.dayLeft, ledger.openRuns]).toEqual([0, 100, 0]);
  });
});
