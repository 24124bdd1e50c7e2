import * as z from "zod";
import { total } from "../../stats/sums.js";
import { type BuiltIn, type EnvironmentContext, refuse, tool } from "./built-in.js";
import { stateOf, Table } from "./records.js";
import { commonTools, databaseReader, Id } from "./service.js";

/**
 * tau-bench's airline, written from its policy, its database and recorded calls. The tools do not enforce the policy.
 */

const Cabin = z.enum(["basic_economy", "economy", "business"]);
type Cabin = z.infer<typeof Cabin>;
const Day = z.string().describe("as 2024-05-01");
const Airport = z.string().describe("a three-letter code");
const Leg = z.looseObject({ flight_number: Id, date: Day });
const Passengers = z.array(z.looseObject({ first_name: z.string(), last_name: z.string(), dob: Day }));
const Payment = z.looseObject({ payment_id: Id, amount: z.number() });
const Count = z.int().min(0).max(1000);
const Bags = { total_baggages: Count, nonfree_baggages: Count.describe("those of the total that are paid for") };

const Flight = z.looseObject({
  flight_number: Id,
  origin: Airport,
  destination: Airport,
  scheduled_departure_time_est: z.string(),
  scheduled_arrival_time_est: z.string(),
  dates: z.record(
    Day,
    z.looseObject({
      status: z.string(),
      available_seats: z.record(Cabin, z.number()).optional(),
      prices: z.record(Cabin, z.number()).optional(),
    }),
  ),
});
const Reservation = z.looseObject({
  reservation_id: Id,
  user_id: Id,
  cabin: z.string(),
  flights: z.array(Leg.extend({ price: z.number(), origin: Airport, destination: Airport })),
  passengers: Passengers,
  payment_history: z.array(Payment),
  ...Bags,
});
type Reservation = z.infer<typeof Reservation>;
const User = z.looseObject({
  payment_methods: z.record(Id, z.looseObject({ source: z.string(), amount: z.number().optional() })),
  reservations: z.array(Id),
});

const read = databaseReader({
  flights: z.record(Id, Flight),
  reservations: z.record(Id, Reservation),
  users: z.record(Id, User),
});

const NOW = "2024-05-15T15:00:00";
const BAG_PRICE = 50;
const INSURANCE_PRICE = 30;
/** New records get the ids that the recorded calls show, so that final states can be compared. */
const NEW_RESERVATIONS = ["HATHAT", "HATHAU", "HATHAV"];
const NEW_CERTIFICATES = ["certificate_3221322", "certificate_3221323", "certificate_3221324"];

export function airline(context: EnvironmentContext): BuiltIn {
  const data = read(context);
  const flights = new Table(data.flights);
  const reservations = new Table(data.reservations);
  const users = new Table(data.users);
  const userOf = (id: string) => users.get(id) ?? refuse("user not found");
  const reservationOf = (id: string) => reservations.get(id) ?? refuse("reservation not found");
  const paymentMethodOf = (user: string, id: string) => new Table(userOf(user).payment_methods).get(id);

  const offers = (date: string, origin: string) =>
    flights.all().flatMap(([, { dates, ...flight }]) => {
      const day = new Table(dates).get(date);
      return flight.origin === origin && day?.status === "available" ? { ...flight, ...day } : [];
    });

  const priced = (leg: z.infer<typeof Leg>, cabin: Cabin, seats: number) => {
    const { flight_number: number, date } = leg;
    const { dates, origin, destination } = flights.get(number) ?? refuse(`flight ${number} not found`);
    const { status, available_seats, prices } =
      new Table(dates).get(date) ?? refuse(`flight ${number} not found on date ${date}`);
    if (status !== "available" || !prices) refuse(`flight ${number} not available on date ${date}`);
    if ((available_seats?.[cabin] ?? 0) < seats) refuse(`not enough seats on flight ${number}`);
    return { ...leg, price: prices[cabin], origin, destination };
  };

  const spend = (user: string, id: string, amount: number) =>
    users.change(user, ({ payment_methods: methods }) => {
      const method = methods[id];
      if (method?.source === "gift_card") method.amount = (method.amount ?? 0) - amount;
      if (method?.source === "certificate") delete methods[id];
    });

  /** Charges or refunds a difference, and makes the change. */
  const amend = (
    { reservation_id, user_id }: Reservation,
    payment_id: string,
    amount: number,
    change: Partial<Reservation>,
  ) => {
    const method = paymentMethodOf(user_id, payment_id) ?? refuse("payment method not found");
    if (method.source === "certificate") refuse("certificate cannot be used to update reservation");
    if (method.source === "gift_card" && (method.amount ?? 0) < amount) refuse("gift card balance is not enough");
    spend(user_id, payment_id, amount);
    return reservations.change(reservation_id, (own) => {
      Object.assign(own, change);
      if (amount !== 0) own.payment_history.push({ payment_id, amount });
    });
  };

  const Route = z.object({ origin: Airport, destination: Airport, date: Day });
  const tools = {
    get_user_details: tool(
      "A user's profile, payment methods and reservation ids.",
      z.object({ user_id: Id }),
      ({ user_id }) => userOf(user_id),
    ),
    get_reservation_details: tool("One reservation.", z.object({ reservation_id: Id }), ({ reservation_id }) =>
      reservationOf(reservation_id),
    ),
    list_all_airports: tool("The airports' codes, with their cities.", z.object({}), () => CITIES),
    search_direct_flight: tool(
      "The direct flights that can be booked on a date.",
      Route,
      ({ origin, destination, date }) => offers(date, origin).filter((flight) => flight.destination === destination),
    ),
    search_onestop_flight: tool(
      "The pairs of flights, with one stop, that can be booked from a date.",
      Route,
      ({ origin, destination, date }) =>
        offers(date, origin).flatMap((first) => {
          const arrival = first.scheduled_arrival_time_est;
          const then = arrival.includes("+1")
            ? new Date(Date.parse(date) + 86_400_000).toISOString().slice(0, 10)
            : date;
          // As in the recorded calls, a second leg on the next day is shown with the first day's seats and prices.
          return offers(date, first.destination)
            .filter((second) => second.destination === destination && arrival <= second.scheduled_departure_time_est)
            .map((second) => [
              { ...first, date },
              { ...second, date: then },
            ]);
        }),
    ),
    book_reservation: tool(
      "Book flights. The payments must add up to the whole price.",
      z.object({
        user_id: Id,
        origin: Airport,
        destination: Airport,
        flight_type: z.enum(["one_way", "round_trip"]),
        cabin: Cabin,
        flights: z.array(Leg),
        passengers: Passengers,
        payment_methods: z.array(Payment),
        ...Bags,
        insurance: z.enum(["yes", "no"]),
      }),
      ({ payment_methods: payments, ...asked }) => {
        const { user_id, cabin, passengers, insurance, nonfree_baggages } = asked;
        userOf(user_id);
        const id = NEW_RESERVATIONS.find((each) => !reservations.get(each)) ?? refuse("too many bookings");
        const legs = asked.flights.map((leg) => priced(leg, cabin, passengers.length));
        const each = total(legs.map(({ price }) => price)) + (insurance === "yes" ? INSURANCE_PRICE : 0);
        const price = each * passengers.length + BAG_PRICE * nonfree_baggages;
        const paid = total(payments.map(({ amount }) => amount));
        for (const { payment_id, amount } of payments) {
          const method = paymentMethodOf(user_id, payment_id) ?? refuse(`payment method ${payment_id} not found`);
          if ((method.amount ?? Infinity) < amount) refuse(`not enough balance in payment method ${payment_id}`);
        }
        if (paid !== price) refuse(`payment amount does not add up, total price is ${price}, but paid ${paid}`);
        for (const { payment_id, amount } of payments) spend(user_id, payment_id, amount);
        users.change(user_id, (user) => user.reservations.push(id));
        return reservations.put(id, {
          reservation_id: id,
          ...asked,
          flights: legs,
          payment_history: payments,
          created_at: NOW,
        });
      },
    ),
    // The recorded calls leave the reservation's own `cabin` as it was, and price the flights in the new one.
    update_reservation_flights: tool(
      "Set a reservation's cabin and flights. List every flight that it is to have, also those that stay.",
      z.object({ reservation_id: Id, cabin: Cabin, flights: z.array(Leg), payment_id: Id }),
      ({ reservation_id, cabin, flights: wanted, payment_id }) => {
        const reservation = reservationOf(reservation_id);
        const seats = reservation.passengers.length;
        const legs = wanted.map((leg) => {
          const kept = reservation.flights.find(
            (own) => own.flight_number === leg.flight_number && own.date === leg.date,
          );
          return kept && cabin === reservation.cabin ? { ...leg, ...kept } : priced(leg, cabin, seats);
        });
        const fare = (some: Reservation["flights"]) => seats * total(some.map(({ price }) => price));
        return amend(reservation, payment_id, fare(legs) - fare(reservation.flights), { flights: legs });
      },
    ),
    update_reservation_baggages: tool(
      "Set a reservation's checked bags.",
      z.object({ reservation_id: Id, ...Bags, payment_id: Id }),
      ({ reservation_id, payment_id, ...bags }) => {
        const reservation = reservationOf(reservation_id);
        return amend(
          reservation,
          payment_id,
          BAG_PRICE * Math.max(0, bags.nonfree_baggages - reservation.nonfree_baggages),
          bags,
        );
      },
    ),
    update_reservation_passengers: tool(
      "Replace a reservation's passengers by as many others.",
      z.object({ reservation_id: Id, passengers: Passengers }),
      ({ reservation_id, passengers }) => {
        if (reservationOf(reservation_id).passengers.length !== passengers.length)
          refuse("number of passengers does not match");
        return reservations.change(reservation_id, (own) => Object.assign(own, { passengers }));
      },
    ),
    cancel_reservation: tool(
      "Cancel a whole reservation, and refund it.",
      z.object({ reservation_id: Id }),
      ({ reservation_id }) => {
        const refunds = reservationOf(reservation_id).payment_history.map(({ payment_id, amount }) => ({
          payment_id,
          amount: -amount,
        }));
        return reservations.change(reservation_id, (own) => {
          own.payment_history.push(...refunds);
          own.status = "cancelled";
        });
      },
    ),
    send_certificate: tool(
      "Give a user a travel certificate.",
      z.object({ user_id: Id, amount: z.number() }),
      ({ user_id, amount }) => {
        const id = NEW_CERTIFICATES.find((each) => !paymentMethodOf(user_id, each)) ?? refuse("too many certificates");
        users.change(user_id, (user) =>
          Object.assign(user.payment_methods, { [id]: { source: "certificate", amount, id } }),
        );
        return `Certificate ${id} added to user ${user_id} with amount ${amount}.`;
      },
    ),
    ...commonTools(data.transferEnds),
  };
  return { tools, end: (ending) => stateOf({ reservations, users }, ending) };
}

const CITIES = Object.fromEntries(
  `SFO San Francisco, JFK New York, LAX Los Angeles, ORD Chicago, DFW Dallas, DEN Denver, SEA Seattle, ATL Atlanta,
MIA Miami, BOS Boston, PHX Phoenix, IAH Houston, LAS Las Vegas, MCO Orlando, EWR Newark, CLT Charlotte,
MSP Minneapolis, DTW Detroit, PHL Philadelphia, LGA LaGuardia`
    .split(/,\s/)
    .map((entry) => [entry.slice(0, 3), entry.slice(4)]),
);
