import { inert, wrap, type Look } from '../display/layout.js';

// Addresses are never wrapped, so that they can be copied.

export function invitation(name: string, org: string | undefined, address: string, look: Look) {
  const { width, colors } = look;
  const owner = org ? `${org}, of which you must be an owner` : 'your own account';
  return [
    ...wrap(`This registers the private GitHub App "${name}" for ${owner}.`, width),
    '',
    ...wrap("1. Copy all of this into a browser's address bar, on any machine:", width),
    '',
    colors.cyan(address),
    '',
    ...wrap('2. Continue to GitHub and create the App. You can change its name there.', width),
    ...wrap('3. The browser ends on a page that does not load. Paste its address here:', width),
  ];
}

export function complaint(message: string, { width, colors }: Look): string[] {
  return wrap(message, width).map(colors.red);
}

export function nextSteps(appUrl: string, keyFile: string, { width, colors }: Look): string[] {
  return [
    '',
    ...wrap(`Registered. The id is in .env, and the key in ${keyFile}.`, width).map(colors.green),
    '',
    'Install the App on your repositories:',
    `  ${colors.cyan(inert(`${appUrl}/installations/new`))}`,
    'Add your Vertex AI project to .env, if it is not there yet:',
    '  ANTHROPIC_VERTEX_PROJECT_ID=my-project',
    '  CLOUD_ML_REGION=global',
    'Then check it all, from this folder:',
    '  oompa doctor',
  ];
}
