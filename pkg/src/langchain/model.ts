// What the compactor needs to know of a LangChain model and its tools. LangChain has no common way to ask.
import { convertToOpenAITool, isLangChainTool } from '@langchain/core/utils/function_calling';

interface ChatModel {
  model?: string;
  getName?(): string;
  /** Of a model with bound options. */
  bound?: ChatModel;
  /** Of a model that was named by a string. */
  _defaultConfig?: { model?: string; modelProvider?: string };
}

export function nameOf({ model, bound, _defaultConfig }: ChatModel): string | undefined {
  return bound ? nameOf(bound) : (model ?? _defaultConfig?.model);
}

export function isAnthropic(model: ChatModel): boolean {
  if (model.bound) return isAnthropic(model.bound);
  const { model: name = '', modelProvider = name.startsWith('claude') ? 'anthropic' : '' } = model._defaultConfig ?? {};
  return model.getName?.() === 'ChatAnthropic' || modelProvider === 'anthropic';
}

export function isBedrock(model: ChatModel): boolean {
  if (model.bound) return isBedrock(model.bound);
  return model.getName?.() === 'ChatBedrockConverse' || /^(aws|bedrock)/.test(model._defaultConfig?.modelProvider ?? '');
}

/** A tool as the `ai-sdk` format has it. */
export function toolDefinition(tool: object): object {
  if (!isLangChainTool(tool)) return { type: 'provider', name: 'name' in tool ? tool.name : 'provider_tool', args: tool };
  const { name, description, parameters } = convertToOpenAITool(tool).function;
  return { type: 'function', name, description, inputSchema: parameters, providerOptions: 'extras' in tool ? tool.extras : undefined };
}
