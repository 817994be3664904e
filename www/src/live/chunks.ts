// Reads the JSON of a chat completion, or of one event in its stream, as the many compatible servers write it.

type Complaint = string | { message?: unknown } | null;

interface Written {
  content?: unknown;
  refusal?: string | null;
}

export interface Chunk {
  choices?: { delta?: Written; message?: Written; finish_reason?: string | null; error?: Complaint }[];
  usage?: unknown;
  error?: Complaint;
  message?: Complaint;
  detail?: Complaint;
}

export function parsed(text: string): Chunk | undefined {
  try {
    const value: unknown = JSON.parse(text);
    // Gemini's endpoint wraps an error in a list.
    const chunk: unknown = Array.isArray(value) ? value[0] : value;
    return typeof chunk === 'object' && chunk !== null ? chunk : undefined;
  } catch {
    return undefined;
  }
}

/** The words of the error that a chunk holds, if it holds one. */
export function complaintIn(chunk: Chunk | undefined): string | undefined {
  const bare = chunk?.choices ? undefined : (chunk?.detail ?? chunk?.message);
  const complaint = chunk?.error || chunk?.choices?.[0]?.error || bare;
  if (!complaint) return undefined;
  if (typeof complaint === 'string') return complaint;
  return typeof complaint.message === 'string' ? complaint.message : JSON.stringify(complaint);
}

/** Content is a string, or a list of parts of which only the text is the reply. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  if (Array.isArray(content)) return content.map(textOf).join('');
  const part = content as { type?: unknown; text?: unknown } | null | undefined;
  return part?.type === 'text' || part?.type === 'output_text' ? textOf(part.text) : '';
}
