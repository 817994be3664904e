const digest = (text: string) => crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));

/** Whether a Worker's caller knows its secret. With no secret set, nobody does. */
export async function isSecret(offered: string | null | undefined, secret: string | undefined): Promise<boolean> {
  if (!secret || !offered) return false;
  // Digests have one length, which the constant-time comparison needs.
  return crypto.subtle.timingSafeEqual(await digest(offered), await digest(secret));
}
