import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { schedule } from '../../src/worker/scheduler.js';
import { until } from '../support/until.js';
import { useStage } from '../support/use-stage.js';

const NEVER = 3_600_000;
let stop, scheduled;

function start(worker, intervals = {}) {
  stop = new AbortController();
  const onPolled = jest.fn(async () => {});
  const plan = { pollIntervalMs: NEVER, watchIntervalMs: NEVER, ...intervals };
  scheduled = schedule(worker, { ...plan, onPolled, signal: stop.signal });
  return onPolled;
}

const counting = (parts = {}) => ({
  repositories: [],
  poll: jest.fn(async () => {}),
  watch: jest.fn(async () => false),
  ...parts,
});
const calls = (mock, count) => until(() => mock.mock.calls.length >= count);

afterEach(() => (stop.abort(), scheduled));

describe('the scheduler', () => {
  test('polls at once, says by when it will have polled again, and stops without waiting', async () => {
    const worker = counting();
    const began = Date.now();
    const onPolled = start(worker);
    await calls(onPolled, 1);
    stop.abort();
    await scheduled;
    expect(onPolled.mock.calls[0][0]).toBeGreaterThan(began + NEVER);
    expect(worker.poll).toHaveBeenCalledTimes(1);
    expect(worker.watch).not.toHaveBeenCalled();
  });

  test('watches between polls, and polls early only when the watch has lost track', async () => {
    const worker = counting();
    start(worker, { watchIntervalMs: 1 });
    await calls(worker.watch, 5);
    expect(worker.poll).toHaveBeenCalledTimes(1);
    worker.watch.mockResolvedValueOnce(true);
    await calls(worker.poll, 2);
  });

  test('goes on watching during a slow poll, and starts no second one beside it', async () => {
    const worker = counting();
    let finish;
    const slow = new Promise((resolve) => (finish = resolve));
    worker.poll.mockResolvedValueOnce(undefined).mockReturnValueOnce(slow);
    start(worker, { pollIntervalMs: 1, watchIntervalMs: 1 });
    await calls(worker.poll, 2);
    await calls(worker.watch, worker.watch.mock.calls.length + 5);
    worker.watch.mockResolvedValueOnce(true);
    await calls(worker.watch, worker.watch.mock.calls.length + 1);
    const polls = worker.poll.mock.calls.length;
    finish();
    expect(polls).toBe(2);
    await calls(worker.poll, 3);
  });

  test('watches less often when there are many repositories', async () => {
    const worker = counting({ repositories: Array(10_000) });
    start(worker, { pollIntervalMs: 1, watchIntervalMs: 1 });
    await calls(worker.poll, 20);
    expect(worker.watch).not.toHaveBeenCalled();
  });

  test('outlasts a GitHub that is down, and keeps polling while an agent runs', async () => {
    const stage = await useStage();
    stage.expectErrors(/Service Unavailable/);
    stage.labelledIssue();
    stage.play = (run) => run.hang();
    const mend = stage.github.intercept(() => ({ status: 503 }));
    const onPolled = start(await stage.worker(), { pollIntervalMs: 50 });
    await calls(onPolled, 2);
    expect(stage.logs.join()).toContain('Service Unavailable');

    mend();
    await until(() => stage.runs.length === 1);
    await calls(onPolled, onPolled.mock.calls.length + 2);
    stop.abort();
    await scheduled;
    expect(stage.runs).toHaveLength(1);
  });
});
