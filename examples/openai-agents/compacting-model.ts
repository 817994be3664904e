import { OpenAIResponsesModel } from '@openai/agents';
import { isContextOverflow, type Compactor, type Report } from 'context-compactor';
import OpenAI from 'openai';

/**
 * A model for one conversation. It compacts the request as it leaves, where the runner cannot
 * mistake the result for the history, as it can with `callModelInputFilter`.
 */
export function compactingModel(name: string, compactor: Compactor<'openai-responses'>, onReport?: (report: Report) => void) {
  let history: unknown[] = [];

  async function send(url: string | URL | Request, init?: RequestInit, overflow?: unknown): Promise<Response> {
    const body = JSON.parse(String(init?.body));
    history = body.input;
    const { messages, report } = await compactor.compact(history, { system: body.instructions, tools: body.tools, signal: init?.signal ?? undefined, overflow });
    onReport?.(report);
    const response = await fetch(url, { ...init, body: JSON.stringify({ ...body, input: messages }) });
    if (response.ok || overflow) return response;
    const error = await response.clone().text();
    return isContextOverflow(error) ? send(url, init, error) : response;
  }

  class ObservedModel extends OpenAIResponsesModel {
    override async getResponse(...request: Parameters<OpenAIResponsesModel['getResponse']>) {
      const response = await super.getResponse(...request);
      compactor.observe(response.providerData?.usage);
      return response;
    }

    override async *getStreamedResponse(...request: Parameters<OpenAIResponsesModel['getStreamedResponse']>) {
      for await (const event of super.getStreamedResponse(...request)) {
        if (event.type === 'model' && event.event.type === 'response.completed') compactor.observe(event.event.response.usage);
        yield event;
      }
    }
  }

  return {
    model: new ObservedModel(new OpenAI({ fetch: send }), name),
    runTool: (tool: string, input: unknown) => compactor.runTool(tool, input, history),
  };
}
