export const IMPROVE_PROMPT = "Improve the code's quality and fix any problems.";
export const COMPARE_PROMPT = 'Decide which of the two implementations is worse.';
export const JUDGE_RETRIES = 3;
