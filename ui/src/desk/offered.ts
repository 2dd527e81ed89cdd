/** Whether the navigation offers a desk for a network. This is loaded with the frame, so it imports nothing else of the desk. */
export const useHasDesk = (network: string | undefined) => network !== undefined;
