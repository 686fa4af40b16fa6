import { wantsColor } from './display/color.js';
import { pageOn, type Page } from './display/page.js';

export const standardPage = (): Page =>
  pageOn(process.stdout, wantsColor(process.stdout, process.env));
