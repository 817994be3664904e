// The AI SDK's tool sets hold schema objects and functions. Only what the provider is sent should be counted.
type Fields = Record<string, unknown>;
type StandardSchema = { jsonSchema?: { input(options: { target: string }): unknown } };

const converted = new WeakMap<object, unknown>();

function convert(schema: Fields | (() => Fields)): unknown {
  if (typeof schema === 'function' && !('~standard' in schema)) return convert(schema());
  const { '~standard': standard, jsonSchema, shape } = schema as Fields;
  if (!standard) return jsonSchema ?? schema;
  try {
    return (standard as StandardSchema).jsonSchema!.input({ target: 'draft-07' });
  } catch {
    // Not every schema can describe itself. Its field names then stand in for it, until usage is observed.
    return Object.keys(shape ?? {});
  }
}

function jsonSchemaOf(schema: unknown): unknown {
  if (schema === null || (typeof schema !== 'object' && typeof schema !== 'function')) return schema;
  if (!converted.has(schema)) converted.set(schema, convert(schema as Fields));
  return converted.get(schema);
}

export function plainTools(tools: unknown): unknown {
  if (typeof tools !== 'object' || tools === null || Array.isArray(tools)) return tools;
  return Object.entries(tools as Record<string, Fields | undefined>).map(([name, tool]) =>
    tool?.inputSchema ? { name, description: tool.description, inputSchema: jsonSchemaOf(tool.inputSchema), providerOptions: tool.providerOptions } : { name, tool },
  );
}
