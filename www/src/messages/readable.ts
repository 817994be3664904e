// Turns a message of any format into text for people. It goes by shape, and falls back on JSON.
type Fields = Record<string, unknown>;

export interface Readable {
  speaker: string;
  text: string;
}

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

function argumentsText(input: unknown): string {
  if (typeof input === 'string') {
    try {
      const parsed: unknown = JSON.parse(input);
      return isFields(parsed) ? argumentsText(parsed) : input;
    } catch {
      return input;
    }
  }
  const fields = isFields(input) ? Object.entries(input) : [];
  return fields.map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`).join('\n');
}

const isResult = (part: unknown): boolean => isFields(part) && ('functionResponse' in part || /(result|_output)$/.test(String(part.type)));

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean).join('\n\n');
  if (!isFields(value)) return value == null ? '' : String(value);
  if (value.type === 'step-start') return '';
  const wrapped = value.function ?? value.functionCall ?? value.functionResponse;
  if (wrapped) return textOf(wrapped);
  const input = value.input ?? value.arguments ?? value.args;
  if (input !== undefined) return textOf([`→ ${textOf(value.name ?? value.toolName ?? String(value.type).replace(/^tool-/, ''))}\n${argumentsText(input)}`, value.output]);
  const bodies = [value.text, value.thinking, value.summary, value.content, value.parts, value.output, value.response, value.value, value.tool_calls];
  if (bodies.some((body) => body !== undefined)) return textOf(bodies) || (typeof value.type === 'string' ? `[${value.type}]` : '');
  const media = value.inlineData ? 'media' : /image|file|audio|document|redacted/.exec(String(value.type))?.[0];
  return media ? `[${media}]` : JSON.stringify(value);
}

function speakerOf(message: unknown): string {
  if (!isFields(message)) return 'text';
  const parts = message.content ?? message.parts;
  if (isResult(message) || (Array.isArray(parts) && parts.length > 0 && parts.every(isResult))) return 'tool';
  return typeof message.role === 'string' ? message.role : 'assistant';
}

export const readable = (message: unknown): Readable => ({ speaker: speakerOf(message), text: textOf(message) });
