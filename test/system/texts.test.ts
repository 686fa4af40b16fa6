import { expect, test } from '@jest/globals';
import { Texts } from '../../dist/text/texts.js';

const texts = () => new Texts({ commands: ['stop'] });

test('a long text is read in another thread, while this one goes on', async () => {
  const body = `${'- an item\n'.repeat(5000)}\n<!-- hidden -->\n\n\`<!-- code -->\`\n\n/oompa stop`;
  let turns = 0;
  const ticking = setInterval(() => turns++, 0);
  const read = await texts().read({ body });
  clearInterval(ticking);
  expect(read).toEqual({
    body: body.replace('<!-- hidden -->', ''),
    commands: ['stop'],
    says: 'more',
  });
  // Read here, it would have let the timer fire only before and after.
  expect(turns).toBeGreaterThan(10);
});

test.each(['Rename it.', 'www._'.repeat(13_000)])('no text is read twice (%#)', async (body) => {
  const reader = texts();
  const [first, second] = await Promise.all([reader.read({ body }), reader.read({ body })]);
  expect(second).toBe(first);
  expect(await reader.read({ body })).toBe(first);
});
