import { t } from "./strings";

export const MEDIA_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST = 3_500_000;
const LARGEST_IN_ALL = 7 * 1024 * 1024;

export interface Attachment {
  name: string;
  size: number;
  /** A `data:` address. */
  address: string;
}

/** Refuses what the supervisor would, before it is read into memory. */
export function attach(file: File, others: Attachment[]): Promise<Attachment> {
  return new Promise((resolve, reject) => {
    const { name, size, type } = file;
    if (!MEDIA_TYPES.includes(type)) throw new Error(t.notImage(name));
    if (size > LARGEST) throw new Error(t.tooLarge(name));
    if (others.reduce((sum, other) => sum + other.size, size) > LARGEST_IN_ALL) throw new Error(t.tooMany);
    const reader = new FileReader();
    reader.onload = () => resolve({ name, size, address: reader.result as string });
    reader.onerror = () => reject(new Error(`${name}: ${reader.error?.message}`));
    reader.readAsDataURL(file);
  });
}

export const imageOf = ({ address }: Attachment) => ({ data: address.slice(address.indexOf(",") + 1) });
