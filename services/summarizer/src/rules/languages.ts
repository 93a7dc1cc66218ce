// The plainest way to say each thing in Spanish, Portuguese, French, German, Chinese and Japanese.

export const MUST_WAIT =
  /hay que esperar|a la espera|aguardando|il faut attendre|(?:müssen|muss) .*warten|只能等|待ちです/;
export const I_NEED =
  /necesito (?:que|saber)|preciso que|j'ai besoin|ich brauche|需要[你您](?:确认|提供|决定)|请提供|教えてください/;
export const COULD_NOT =
  /no (?:he|se ha) podido|\bno pude\b|não consegui|n'ai pas (?:pu|réussi)|\bich konnte\b.*\bnicht\b|我无法|未能|できませんでした/;
export const NOT_YET =
  /quedan? pendiente|(?:todavía|aún) (?:no|falta)|ainda (?:não|falta)|pas encore|reste à|noch (?:nicht|offen)|fehlt noch|尚未|还没|まだ.*ません/;
