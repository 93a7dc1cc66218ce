// Stored tokens and browser sessions. Neither holds anything that would let its reader in.
import { randomBytes } from 'node:crypto';
import type { Store } from './connect.ts';
import { checkDocument, isDuplicateKey } from './models.ts';
import type { SessionRecord, TokenRecord } from './schemas/access.ts';

export async function findToken(
  store: Store,
  by: Pick<TokenRecord, 'name'> | Pick<TokenRecord, 'hash'>,
): Promise<TokenRecord | undefined> {
  const filter = 'name' in by ? { _id: by.name } : by;
  return (await store.persist(() => store.tokens.findOne(filter))) ?? undefined;
}

export function listTokens(store: Store): Promise<TokenRecord[]> {
  return store.persist(() => store.tokens.find().sort({ _id: 1 }).toArray());
}

/** False if the name is taken. */
export async function insertToken(store: Store, token: TokenRecord): Promise<boolean> {
  await checkDocument('tokens', token);
  return store.persist(async () => {
    try {
      await store.tokens.insertOne({ _id: token.name, ...token });
      return true;
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      // An attempt whose reply was lost may have landed.
      return (await store.tokens.countDocuments({ hash: token.hash })) > 0;
    }
  });
}

export async function deleteToken(store: Store, { name, hash }: TokenRecord): Promise<void> {
  await store.persist(() => store.tokens.deleteOne({ _id: name, hash }));
}

export async function findSession(store: Store, id: string): Promise<SessionRecord | undefined> {
  return (await store.persist(() => store.sessions.findOne({ _id: id }))) ?? undefined;
}

/** Starts, prolongs or ends one. Nothing unsets `ended`, so a renewal cannot undo a sign-out. */
export async function saveSession(store: Store, id: string, session: SessionRecord): Promise<void> {
  await store.persist(() =>
    store.sessions.updateOne({ _id: id }, { $set: session }, { upsert: true }),
  );
}

/** Random, and made on first use. All API processes of one Debrief read the same. */
export async function getInstallationId(store: Store): Promise<string> {
  const _id = 'installation';
  const value = randomBytes(4).toString('hex');
  const stored = await store.persist(
    async () =>
      (await store.identity.findOne({ _id })) ??
      store.identity.findOneAndUpdate(
        { _id },
        { $setOnInsert: { value } },
        { upsert: true, returnDocument: 'after' },
      ),
  );
  return stored?.value ?? value;
}
