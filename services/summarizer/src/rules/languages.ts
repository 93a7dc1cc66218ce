// The plainest way to say each thing in Spanish, Portuguese, French, German, Russian, Chinese and
// Japanese.

export const MUST_WAIT =
  /(?:hay|tenemos) que esperar|a la espera|aguarda(?:ndo|r)|(?:faut|devons) attendre|en attente d|(?:müssen|muss) .*warten|прид[её]тся (?:подо)?ждать|只能等|等待.*(?:恢复|审批|审核)|待ちです/;
export const I_NEED =
  /necesito|preciso (?:que|d[eoa])|j'ai besoin|il me faut|ich brauche|brauche ich|мне нуж|需要[你您](?:确认|提供|决定)|请提供|(?<!ば.{0,12})教えてください/;
export const COULD_NOT =
  /no (?:he|se ha) podido|\bno (?:pude|puedo)\b|não (?:consegui|foi possível)|n'ai pas (?:pu|réussi)|je ne peux pas|\b(?:ich (?:kann|konnte)|(?:kann|konnte) ich)\b.*\bnicht\b|не (?:удалось|могу)|我无法|未能|できませんでした/;
export const NOT_YET =
  /quedan? pendiente|(?:todavía|aún) (?:no|fal)|ainda (?:não|fal)|pas encore|reste à|noch (?:nicht|offen|aus)\b|fehl(?:t|en) noch|(?:ещ[её]|пока) не |尚未|还没|まだ.*ません|未(?:対応|実装|完)/;
export const WHICH =
  /¿(?:cuál|qué)|^(?:qual|quel(?:le)?|lequel|laquelle|welche[mnrs]?)\b.*\?$|^как(?:ой|ую|ое|ие) .*\?$|(?:哪|还是|どちら|どれ).*[?？]/;
