// What is said in the synthetic chat. Every business, reference and figure in it is made up.

export interface Exchange {
  ask: string;
  reply: string;
}

interface Detail {
  told: Exchange;
  corrected?: Exchange;
  asked: Exchange;
}

const CLAUSES = [
  'Premises. The ground floor and rear yard of Unit 4, Tanyard Row, with the use of the shared passage for deliveries.',
  'Term. Six years from the first of March. The tenant may end the lease at the third anniversary by giving seven months of written notice.',
  'Rent. £18,640 a year, paid quarterly in advance. No rent is due for the first ten weeks, while the premises are fitted out.',
  'Review. The rent is reviewed at the third anniversary, in line with consumer prices, and may not rise by more than 11%.',
  'Deposit. The tenant lodges £4,660, held under reference DEP-70415-TR and returned within forty days of the end of the term.',
  'Use. Baking and the sale of food and hot drinks. No frying, and no sale of alcohol without the consent of the landlord.',
  'Hours. Machinery may not run before 04:30, and no delivery may be taken in the shared passage before 06:15.',
  'Repairs. The tenant keeps up the interior, the shopfront and the drains. The landlord keeps up the roof and the structure.',
  'Alterations. A flue or an extractor needs drawings approved under licence form ALT-9C, and must be removed when the tenant leaves.',
  'Signs. One painted fascia and one hanging sign no wider than 650 mm. Neither may be lit from inside.',
  'Insurance. The landlord insures the building and recharges 22% of the premium. The tenant insures the glass and the stock.',
  'Assignment. The tenant may assign the whole with consent, which is not to be withheld unreasonably, and may not sublet any part.',
  'Waste. Bins are kept in the rear yard with their lids shut, and food waste is collected at least twice a week.',
  'Access. The landlord may inspect on two days of notice, or at once in an emergency.',
];

export const LEASE: Exchange = {
  ask: `Here is the draft lease. Does anything stand out?\n\n${CLAUSES.map((clause, index) => `${index + 1}. ${clause}`).join('\n')}`,
  reply: 'It is a fairly ordinary shop lease. The limits on hours matter most for a bakery, so check them against your baking day, and have a solicitor read the part on repairs.',
};

export const LEASE_QUESTIONS: Exchange[] = [
  { ask: 'The builder wants to put in the extractor flue. Does the lease say anything about that?', reply: 'Yes. It needs drawings approved under licence form ALT-9C, and you must take it out when you leave.' },
  { ask: 'How wide can my hanging sign be?', reply: 'The lease allows one hanging sign no wider than 650 mm, and it may not be lit from inside.' },
  { ask: 'My accountant is asking about the deposit on the shop. How much, and is there a reference?', reply: 'It is £4,660, held under reference DEP-70415-TR.' },
  { ask: 'If it all goes wrong, how much notice do I need to give to end the lease early?', reply: 'You can leave at the third anniversary, by giving seven months of written notice.' },
];

export const DETAILS: Detail[] = [
  {
    told: { ask: 'I found a second-hand deck oven today. The dealer wants £7,350, on quote OV-58213.', reply: 'That sounds fair if the stones are sound. Ask to see it at full heat before you pay.' },
    corrected: { ask: 'The oven dealer rang back. With new stones it is £7,900, and the quote is now OV-58377.', reply: 'New stones are worth having. Use the new figure in your budget.' },
    asked: { ask: 'I am about to pay for the oven. Which quote do I put on the transfer?', reply: 'Use OV-58377, for £7,900. It replaced the first quote when the new stones were added.' },
  },
  {
    told: { ask: 'The mill has opened a flour account for me, number MIL-20964. They deliver on Wednesdays, twelve sacks at the least.', reply: 'Good. Make sure that you have somewhere dry and off the floor for that much.' },
    asked: { ask: 'What was my account number with the flour mill?', reply: 'It is MIL-20964. Remember that they want an order of twelve sacks at the least.' },
  },
  {
    told: { ask: 'The council has booked my hygiene inspection for 9 April, under case FH/3318/B.', reply: 'That leaves time to get your cleaning records in order first.' },
    corrected: { ask: 'The council moved the hygiene inspection to 23 April. Same case.', reply: 'Then you have two more weeks. I would still aim to be ready by the first date.' },
    asked: { ask: 'When is the hygiene inspection again? I need to write to the council.', reply: 'It was moved to 23 April. Quote case FH/3318/B when you write.' },
  },
  {
    told: {
      ask: 'Can you give me a rye loaf to try this weekend?',
      reply: 'Here is one that forgives a beginner.\n\nThe night before, stir your starter into warm water and leave it covered.\n\nFor the rye loaf, mix 640 g of dark rye flour, 545 g of water, 13 g of salt and 9 g of caraway.\n\nScrape it into a greased tin, and let it rise until the top cracks.\n\nBake it for 65 minutes at 215 degrees, and wait a whole day before you cut it.',
    },
    asked: { ask: 'I have lost the rye loaf recipe that you gave me. How much flour, water and caraway was it?', reply: 'For the rye loaf, mix 640 g of dark rye flour, 545 g of water, 13 g of salt and 9 g of caraway.' },
  },
  {
    told: { ask: 'The bank agreed a loan of £26,500 over five years. The agreement is LN-4471-0925.', reply: 'Well done. Draw it only as the bills arrive, if they allow that.' },
    asked: { ask: 'The insurer wants to know about my borrowing. What did the bank lend me?', reply: '£26,500 over five years, under agreement LN-4471-0925.' },
  },
  {
    told: {
      ask: 'How many loaves would I have to sell to break even?',
      reply: 'Let us work it through roughly.\n\nRent, wages, power and the loan come to about £1,935 a week.\n\nA loaf leaves you about £2.85 once its ingredients are paid for.\n\nSo you break even at 679 loaves a week, or 114 on each of six days.\n\nCoffee and pastries will carry part of that, so treat it as the worst case.',
    },
    asked: { ask: 'My partner asks where we break even. What did you work out?', reply: 'Rent, wages, power and the loan come to about £1,935 a week.\nSo you break even at 679 loaves a week, or 114 on each of six days.' },
  },
];

export const SUPPLIERS: [name: string, goods: string][] = [
  ['Fellside Dairy', 'unsalted butter, lamination butter, whole milk, double cream, buttermilk, cream cheese, mature cheddar, soured cream, natural yoghurt, mascarpone, oat drink, ricotta'],
  ['Marlowe Packaging', 'baguette sleeves, kraft carriers, cake boxes, greaseproof sheets, cup lids, napkins, wooden forks, twine, sticky labels, muffin cases, sandwich wraps, till rolls'],
  ['Orchard Lane Produce', 'cooking apples, rhubarb, lemons, red onions, rosemary, vine tomatoes, blueberries, pears, spinach, carrots, plums, garlic'],
  ['Tern Dry Goods', 'sultanas, flaked almonds, poppy seeds, cinnamon, cardamom, cocoa, caster sugar, walnuts, sesame, treacle, vanilla paste, pistachios'],
  ['Brightwell Hygiene', 'sanitiser, blue roll, oven cleaner, hand soap, mop heads, bin liners, hairnets, blue plasters, descaler, scourers, aprons, probe wipes'],
  ['Copperpot Equipment', 'dough scrapers, loaf tins, cooling racks, oven peels, scoring blades, piping bags, tart rings, rolling pins, sieves, timers, oven gloves, flour bins'],
  ['Kiln Street Roasters', 'house espresso, decaf beans, filter roast, breakfast tea, peppermint tea, drinking chocolate, chai syrup, milk jugs, tampers, knock boxes, grinder burrs, water filters'],
];

export const SUBJECTS = `the opening menu, pricing a loaf, the weekend rota, hiring a first baker, training counter staff, choosing a till, taking card payments, the coffee machine,
  paper bags and boxes, allergen labels, unsold bread, the window display, seating, the queue, a loyalty card, wholesale to cafés, a market stall, online orders, celebration cakes,
  the seasonal range, a vegan range, lunchtime sandwiches, the shop's name, a logo, a website, social media, leaflets, the launch day, local newspapers, customer reviews, complaints,
  bookkeeping, payroll, cash flow, tax returns, stocktaking, buying butter, buying eggs, cold storage, the mixer, proving baskets, workbenches, flooring, lighting, music, uniforms,
  laundry, pest control, fire drills, first aid, holidays, sick cover, my own sleep, an apprentice, baking classes, gift vouchers, Christmas orders, the summer lull, rainy days,
  school visits, dogs in the shop, step-free access, a delivery bicycle, parking, the neighbours, a rival opening nearby, raising prices, portion sizes, tasting sessions, recipe cards,
  a suggestion box, tips, staff meals, locking up, the alarm, spare keys, a broken fridge, recycling, compost, a bread subscription, office catering, a second shop`.split(/,\s+/);
