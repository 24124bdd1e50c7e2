import * as z from "zod";
import { total } from "../../stats/sums.js";
import { type BuiltIn, type EnvironmentContext, refuse, tool } from "./built-in.js";
import { cents, stateOf, Table } from "./records.js";
import { commonTools, databaseReader, Id } from "./service.js";

/** tau-bench's shop, written from its policy, its database and recorded calls. */

const Address = {
  address1: z.string(),
  address2: z.string(),
  city: z.string(),
  country: z.string(),
  state: z.string(),
  zip: z.string(),
};
const Options = z.record(z.string(), z.string());
const Order = z.looseObject({
  order_id: Id,
  user_id: Id,
  items: z.array(z.looseObject({ product_id: Id, item_id: Id, price: z.number(), options: Options })),
  status: z.string(),
  payment_history: z.array(z.object({ transaction_type: z.string(), amount: z.number(), payment_method_id: Id })),
});
type Order = z.infer<typeof Order>;
const Product = z.looseObject({
  name: z.string(),
  variants: z.record(Id, z.looseObject({ item_id: Id, options: Options, available: z.boolean(), price: z.number() })),
});
const User = z.looseObject({
  name: z.object({ first_name: z.string(), last_name: z.string() }),
  address: z.object(Address),
  email: z.string(),
  payment_methods: z.record(Id, z.looseObject({ source: z.string(), balance: z.number().optional() })),
});

const read = databaseReader({
  orders: z.record(Id, Order),
  products: z.record(Id, Product),
  users: z.record(Id, User),
});

const order_id = Id.describe("with its #, as #W0000000");
const Swap = z.object({
  order_id,
  item_ids: z.array(Id).describe("an item that is there twice may be listed twice"),
  new_item_ids: z.array(Id).describe("for each of item_ids, a variant of the same product"),
  payment_method_id: Id.describe("pays the difference, or gets it"),
});

export function retail(context: EnvironmentContext): BuiltIn {
  const data = read(context);
  const orders = new Table(data.orders);
  const products = new Table(data.products);
  const users = new Table(data.users);
  const userOf = (id: string) => users.get(id) ?? refuse("User not found");
  const orderOf = (id: string) => orders.get(id) ?? refuse("Order not found");
  const orderIn = (status: RegExp, id: string, otherwise: string) =>
    status.test(orderOf(id).status) ? orderOf(id) : refuse(otherwise);
  const paymentMethodOf = ({ user_id }: Order, id: string) =>
    new Table(userOf(user_id).payment_methods).get(id) ?? refuse("Payment method not found");
  const userWhere = (matches: (user: z.infer<typeof User>) => boolean) =>
    users.all().find(([, user]) => matches(user))?.[0] ?? refuse("User not found");
  const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
  const set = (id: string, fields: object) => orders.change(id, (order) => Object.assign(order, fields));

  const requireFunds = (order: Order, id: string, amount: number) => {
    if ((paymentMethodOf(order, id).balance ?? Infinity) < amount) refuse("Insufficient gift card balance");
  };
  /** A gift card is charged or refunded at once. */
  const book = (order: Order, transaction_type: "payment" | "refund", payment_method_id: string, amount: number) => {
    users.change(order.user_id, ({ payment_methods: { [payment_method_id]: method } }) => {
      if (method?.balance !== undefined)
        method.balance = cents(method.balance + (transaction_type === "refund" ? amount : -amount));
    });
    return orders.change(order.order_id, (own) =>
      own.payment_history.push({ transaction_type, amount, payment_method_id }),
    );
  };
  /** The place in the order of each item that is listed. */
  const placesOf = ({ items }: Order, ids: readonly string[]) => {
    const left: (string | null)[] = items.map(({ item_id }) => item_id);
    return ids.map((id) => {
      const place = left.indexOf(id);
      if (place < 0) refuse(`Item ${id} not found`);
      left[place] = null;
      return place;
    });
  };
  const swapped = (order: Order, { item_ids, new_item_ids, payment_method_id }: z.infer<typeof Swap>) => {
    const places = placesOf(order, item_ids);
    if (item_ids.length !== new_item_ids.length) refuse("The number of items to be exchanged should match");
    const items = order.items.map((item, place) => {
      const id = new_item_ids[places.indexOf(place)];
      if (id === undefined) return item;
      const variant = new Table(products.get(item.product_id)?.variants ?? {}).get(id);
      return variant?.available
        ? { ...item, item_id: id, price: variant.price, options: variant.options }
        : refuse(`New item ${id} not found or available`);
    });
    const difference = cents(total(items.map(({ price }) => price)) - total(order.items.map(({ price }) => price)));
    requireFunds(order, payment_method_id, difference);
    return { items, difference };
  };

  const NOT_PENDING = "Non-pending order cannot be modified";
  const tools = {
    find_user_id_by_email: tool(
      "The id of the user with this email address.",
      z.object({ email: z.string() }),
      ({ email }) => userWhere((user) => same(user.email, email)),
    ),
    find_user_id_by_name_zip: tool(
      "The id of the user with this name and zip code.",
      z.object({ first_name: z.string(), last_name: z.string(), zip: z.string() }),
      ({ first_name, last_name, zip }) =>
        userWhere(
          ({ name, address }) =>
            same(name.first_name, first_name) && same(name.last_name, last_name) && address.zip === zip,
        ),
    ),
    get_user_details: tool(
      "A user's profile, payment methods and order ids.",
      z.object({ user_id: Id }),
      ({ user_id }) => userOf(user_id),
    ),
    get_order_details: tool("One order, with its status.", z.object({ order_id }), (asked) => orderOf(asked.order_id)),
    get_product_details: tool(
      "A product with all its variants. A product id is not an item id.",
      z.object({ product_id: Id }),
      ({ product_id }) => products.get(product_id) ?? refuse("Product not found"),
    ),
    get_item_details: tool(
      "One variant of a product.",
      z.object({ item_id: Id }),
      ({ item_id }) =>
        products.all().flatMap(([, { variants }]) => new Table(variants).get(item_id) ?? [])[0] ??
        refuse("Item not found"),
    ),
    list_all_product_types: tool("Every product's name, with its id.", z.object({}), () =>
      Object.fromEntries(
        products
          .all()
          .map(([id, { name }]) => [name, id])
          .sort(),
      ),
    ),
    cancel_pending_order: tool(
      "Cancel a pending order, and refund it.",
      z.object({ order_id, reason: z.enum(["no longer needed", "ordered by mistake"]) }),
      ({ order_id: id, reason }) => {
        const order = orderIn(/^pending$/, id, "Non-pending order cannot be cancelled");
        for (const { payment_method_id, amount } of order.payment_history)
          book(order, "refund", payment_method_id, amount);
        return set(id, { status: "cancelled", cancel_reason: reason });
      },
    ),
    modify_pending_order_address: tool(
      "Change where a pending order is sent.",
      z.object({ order_id, ...Address }),
      ({ order_id: id, ...address }) => set(orderIn(/^pending/, id, NOT_PENDING).order_id, { address }),
    ),
    modify_pending_order_items: tool(
      "Change items of a pending order to other variants. It can be done once.",
      Swap,
      (asked) => {
        const order = orderIn(/^pending$/, asked.order_id, NOT_PENDING);
        if (asked.item_ids.some((id, index) => id === asked.new_item_ids[index]))
          refuse("The new item id should be different from the old item id");
        const { items, difference } = swapped(order, asked);
        book(order, difference > 0 ? "payment" : "refund", asked.payment_method_id, Math.abs(difference));
        return set(order.order_id, { items, status: "pending (item modified)" });
      },
    ),
    modify_pending_order_payment: tool(
      "Pay for a pending order in another way, and refund the first.",
      z.object({ order_id, payment_method_id: Id }),
      ({ order_id: id, payment_method_id }) => {
        const order = orderIn(/^pending/, id, NOT_PENDING);
        const [paid, more] = order.payment_history;
        if (!paid || more) refuse("There should be exactly one payment for a pending order");
        if (paid.payment_method_id === payment_method_id)
          refuse("The new payment method should be different from the current one");
        requireFunds(order, payment_method_id, paid.amount);
        book(order, "payment", payment_method_id, paid.amount);
        return book(order, "refund", paid.payment_method_id, paid.amount);
      },
    ),
    modify_user_address: tool(
      "Change a user's default address.",
      z.object({ user_id: Id, ...Address }),
      ({ user_id, ...address }) => users.put(user_id, { ...userOf(user_id), address }),
    ),
    exchange_delivered_order_items: tool(
      "Ask to exchange items of a delivered order for other variants. It can be done once.",
      Swap,
      (asked) => {
        const { difference } = swapped(
          orderIn(/^delivered$/, asked.order_id, "Non-delivered order cannot be exchanged"),
          asked,
        );
        return set(asked.order_id, {
          status: "exchange requested",
          exchange_items: asked.item_ids.toSorted(),
          exchange_new_items: asked.new_item_ids.toSorted(),
          exchange_payment_method_id: asked.payment_method_id,
          exchange_price_difference: difference,
        });
      },
    ),
    return_delivered_order_items: tool(
      "Ask to return items of a delivered order. The refund goes to the way that it was paid, or to a gift card.",
      Swap.omit({ new_item_ids: true }),
      ({ order_id: id, item_ids, payment_method_id }) => {
        const order = orderIn(/^delivered$/, id, "Non-delivered order cannot be returned");
        if (
          paymentMethodOf(order, payment_method_id).source !== "gift_card" &&
          payment_method_id !== order.payment_history[0]?.payment_method_id
        )
          refuse("Payment method should be the original payment method or a gift card");
        placesOf(order, item_ids);
        return set(id, {
          status: "return requested",
          return_items: item_ids.toSorted(),
          return_payment_method_id: payment_method_id,
        });
      },
    ),
    ...commonTools(data.transferEnds),
  };
  return { tools, end: (ending) => stateOf({ orders, users }, ending) };
}
