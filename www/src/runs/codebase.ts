// The made-up billing service that the coding run works on.
import type { Random } from './random.ts';

export const AREAS: Record<string, string[]> = {
  invoicing: ['invoice', 'receipt', 'statement', 'reminder', 'adjustment', 'quote'],
  payments: ['charge', 'refund', 'payout', 'dispute', 'mandate', 'transfer'],
  plans: ['subscription', 'coupon', 'trial', 'upgrade', 'allowance', 'renewal'],
  ledger: ['posting', 'accrual', 'settlement', 'reserve', 'deposit', 'rebate'],
};

const VERBS = ['approve', 'cancel', 'reissue', 'settle', 'archive', 'schedule', 'reconcile', 'split', 'retry', 'export', 'prorate', 'release', 'suspend'];
const STATES = ['draft', 'pending', 'open', 'posted', 'held', 'overdue'];
const AMOUNTS = ['subtotalCents', 'balanceCents', 'feeCents', 'creditCents', 'netCents'];
const RATES = ['taxRate', 'discountRate', 'exchangeRate', 'lateFeeRate'];

const capital = (word: string): string => word[0].toUpperCase() + word.slice(1);

function functionLines(random: Random, noun: string, verb: string): string[] {
  const name = verb + capital(noun);
  const [amount, rate, state] = [random.pick(AMOUNTS), random.pick(RATES), random.pick(STATES)];
  const optional = [
    [`  if (${noun}.status !== '${state}') {`, `    throw new Error(\`Cannot ${verb} ${noun} \${id} while it is \${${noun}.status}\`);`, '  }'],
    [`  ${noun}.${verb}Cents = Math.round(${noun}.${amount} * account.${rate});`],
    [`  ${noun}.${verb}DueAt = Date.now() + ${random.between(2, 45)} * DAY_MS;`],
    [`  const reply = await fetch(\`\${ctx.gatewayUrl}/v2/${noun}s/\${id}/${verb}\`, { method: 'POST' });`, `  ${noun}.gatewayRef = (await reply.json()).reference;`],
    [`  for (const line of ${noun}.lines.filter((line) => line.${random.pick(AMOUNTS)} > 0)) {`, `    await ctx.ledger.append({ source: '${name}', lineId: line.id, cents: line.${amount} });`, '  }'],
    [`  console.log('${name} finished', id, ${noun}.${amount});`],
  ];
  return [
    `/** Runs the ${verb} step for one ${state} ${noun} and records who asked for it. */`,
    `export async function ${name}(ctx: Context, id: string): Promise<${capital(noun)}> {`,
    `  const ${noun} = await ctx.db.one<${capital(noun)}>('select * from ${noun}s where id = $1', [id]);`,
    `  const account = await loadAccount(ctx, ${noun}.accountId);`,
    ...optional.filter(() => random.chance(0.4)).flat(),
    `  await ctx.audit.record('${noun}.${verb}', { id, actor: ctx.actor, region: account.region });`,
    `  return ctx.db.save('${noun}s', ${noun});`,
    '}',
    '',
  ];
}

/** Every source file's lines, by path. */
export function makeCodebase(random: Random): Map<string, string[]> {
  const files = new Map<string, string[]>();
  for (const [area, nouns] of Object.entries(AREAS)) {
    for (const noun of nouns) {
      const imports = [
        `import { loadAccount } from '../accounts/load';`,
        `import type { ${capital(noun)} } from '../generated/schema';`,
        `import { DAY_MS, DomainError, roundHalfEven, type Context } from '../platform';`,
        '',
      ];
      const verbs = random.sample(VERBS, random.between(4, 11));
      files.set(`src/${area}/${noun}.ts`, [...imports, ...verbs.flatMap((verb) => functionLines(random, noun, verb))]);
    }
  }
  return files;
}

/** The database's tables, as a project guide would list them. */
export function describeTables(random: Random): string {
  const column = (name: string, type: string): string => `${name.replace(/[A-Z]/g, '_$&').toLowerCase()} ${type} not null`;
  const tables = Object.values(AREAS).flat().map((noun) => {
    const states = random.sample(STATES, 4).map((state) => `'${state}'`).join(', ');
    const amounts = random.sample(AMOUNTS, 3).map((amount) => column(amount, 'bigint'));
    return `${noun}s (id uuid primary key, account_id uuid references accounts, status text check (status in (${states})), ${amounts.join(', ')}, ${column('updatedAt', 'timestamptz')})`;
  });
  return tables.join('\n');
}

/** The function that holds line `at`. */
export function functionAt(lines: string[], at: number): string {
  return lines.slice(0, at + 1).findLast((line) => line.startsWith('export'))?.match(/function (\w+)/)?.[1] ?? '';
}
