// The AI SDK's own verdict on a request.
import { convertToModelMessages, validateModelMessages } from 'ai';

/** @returns {Promise<string[]>} */
export async function sdkViolations(format, messages) {
  if (!format.startsWith('ai-sdk')) return [];
  try {
    const { issues } = validateModelMessages({ messages: format === 'ai-sdk' ? messages : await convertToModelMessages(messages) });
    return issues.map(({ code, message }) => `${code}: ${message}`);
  } catch (error) {
    return [`not-convertible: ${error.message}`];
  }
}
