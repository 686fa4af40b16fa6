import type { GoogleAuth } from 'google-auth-library';

/** Gives an access token that is valid now. It is asked once for each request. */
export type Credential = () => Promise<string>;

/** Google's application default credentials. The library is large, so it loads at first use. */
export function googleCredential(keyFile?: string): Credential {
  let auth: GoogleAuth | undefined;
  return async () => {
    const library = await import('google-auth-library');
    auth ??= new library.GoogleAuth({
      keyFile,
      // The library's own `fetch` would know nothing of a proxy in `.env`, or of a company's CA.
      clientOptions: { transporterOptions: { fetchImplementation: fetch } },
      scopes: 'https://www.googleapis.com/auth/cloud-platform',
    });
    try {
      const token = await auth.getAccessToken();
      if (!token) throw new Error('Google gave an empty access token');
      return token;
    } catch (error) {
      // Look afresh next time, so that logging in again needs no restart.
      auth = undefined;
      throw error;
    }
  };
}
