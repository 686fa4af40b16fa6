import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

/** No test replaces these. `Date` and the timers are left out, since fake timers do. */
const BUILT_INS = `Array, ArrayBuffer, Boolean, Error, Function, JSON, Map, Math, Number, Object,
  Promise, Proxy, Reflect, RegExp, Set, String, Symbol, TypeError, Uint8Array, WeakMap, WeakSet`;

/**
 * In jest's sandbox each mention of a global such as `String` calls out to C++, which makes a
 * Markdown parser several times slower. A constant of the same name is found first, at no cost.
 */
export default class extends TestEnvironment {
  override async setup() {
    await super.setup();
    runInContext(`const { ${BUILT_INS} } = globalThis;`, this.context!);
  }
}
